"""What the task queue calls. A task holds ids only, so that erasing text leaves none behind in the queue."""

from uuid import UUID

from reviews.learning.services.drafting import draft_with_model


def draft_lesson(episode_id: str) -> None:
    draft_with_model(UUID(episode_id))

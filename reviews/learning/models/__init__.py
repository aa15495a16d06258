from reviews.learning.models.corrections import HandledCorrection
from reviews.learning.models.episodes import Episode, EpisodePart, Part, Source
from reviews.learning.models.suggestions import Draft, Work, WorkReview

__all__ = ["Draft", "Episode", "EpisodePart", "HandledCorrection", "Part", "Source", "Work", "WorkReview"]

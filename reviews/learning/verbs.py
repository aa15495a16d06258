from memory_gov.audit.vocabulary import register

register(
    {
        "episode.opened": "opened an episode",
        "episode.part_recorded": "recorded an episode’s {part}",
        "episode.queued": "completed an episode, for a language model to draft its lesson",
        "episode.writer_failed": "got no draft from the language model (attempt {attempt})",
        "episode.concluded": "drew a lesson from an episode ({writer} draft)",
        "episode.refused": "could not propose an episode’s lesson",
        "episode.expired": "let an incomplete episode expire",
        "episode.promoted": "proposed an end user’s feedback as a lesson",
        "work.submitted": "submitted work that holds suggestions",
        "work.reviewed": "reviewed a piece of work ({verdict})",
        "draft.created": "suggested a memory",
        "draft.accepted": "accepted a suggestion as a proposal",
        "draft.dismissed": "dismissed a suggestion",
        "recurrence.proposed": "proposed a recurring correction as a lesson",
        "recurrence.dismissed": "dismissed a recurring correction",
    }
)

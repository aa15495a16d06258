"""The comments under a proposal or a case, as a page shows them."""

from dataclasses import dataclass

from django import forms
from django.urls import reverse

from memory_gov.access.models import Case
from reviews.desk.models import Comment
from reviews.models import Proposal

MOST_SHOWN = 100


class CommentForm(forms.Form):
    text = forms.CharField(
        label="Comment",
        required=False,
        widget=forms.Textarea({"rows": 2, "placeholder": "Write to other reviewers…"}),
        help_text="Only members read comments. They never reach an agent.",
    )


@dataclass(frozen=True)
class Thread:
    subject: Proposal | Case
    comments: list[Comment]
    has_older: bool
    form: CommentForm
    url: str

    @property
    def is_on_a_case(self) -> bool:
        return isinstance(self.subject, Case)


def thread_of(subject: Proposal | Case, form: CommentForm | None = None) -> Thread:
    """A case's thread holds the comments on its proposals too."""
    latest = list(subject.comments.select_related("member").order_by("-pk")[: MOST_SHOWN + 1])
    route = "comment_on_case" if isinstance(subject, Case) else "comment_on_proposal"
    url = reverse(route, args=[subject.project.slug, subject.pk])
    return Thread(subject, latest[:MOST_SHOWN][::-1], len(latest) > MOST_SHOWN, form or CommentForm(), url)

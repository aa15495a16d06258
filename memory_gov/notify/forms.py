from django import forms

from memory_gov.core import limits
from memory_gov.notify.models import TARGET_CHARS, Channel
from memory_gov.notify.topics import TOPICS, USUAL


class TopicsForm(forms.Form):
    topics = forms.MultipleChoiceField(
        label="Send a message when",
        choices=[(name, topic.label) for name, topic in TOPICS.items()],
        initial=USUAL,
        widget=forms.CheckboxSelectMultiple,
        error_messages={"required": "Choose at least one."},
    )
    field_order = ["name", "kind", "target", "topics"]


class MailboxForm(TopicsForm):
    target = forms.EmailField(label="Your address")


class WebhookForm(TopicsForm):
    name = forms.CharField(max_length=limits.NAME_CHARS)
    target = forms.CharField(
        label="New URL",
        required=False,
        max_length=TARGET_CHARS,
        help_text="Leave it blank to keep the present one.",
        widget=forms.URLInput({"autocomplete": "off"}),
    )


class NewWebhookForm(WebhookForm):
    kind = forms.ChoiceField(
        label="Format",
        choices=[(Channel.Kind.WEBHOOK, "Signed JSON, for a program"), (Channel.Kind.SLACK, "Slack message")],
    )
    target = forms.CharField(label="URL", max_length=TARGET_CHARS, widget=forms.URLInput({"autocomplete": "off"}))

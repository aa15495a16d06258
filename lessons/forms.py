from datetime import UTC, date, datetime

from django import forms
from django.utils import timezone

ISO_DATE = "%Y-%m-%d"  # The only spelling taken, since 03/04 is two different days.


class AsOfForm(forms.Form):
    as_of = forms.DateTimeField(
        label="As of (UTC)",
        required=False,
        input_formats=[ISO_DATE],
        widget=forms.DateTimeInput({"type": "datetime-local", "step": 1}, format="%Y-%m-%dT%H:%M:%S"),
        error_messages={"invalid": "Write the moment as 2026-03-31 14:05, with the year first."},
    )

    def clean_as_of(self) -> datetime | None:
        moment = self.cleaned_data["as_of"]
        try:
            return moment and moment.astimezone(UTC)
        except OverflowError:
            raise forms.ValidationError("That moment is outside the calendar.") from None


class ReviewDateForm(forms.Form):
    review_by = forms.DateField(
        required=False,
        input_formats=[ISO_DATE],
        help_text="It stays in force after that day. Leave it blank for no review.",
        widget=forms.DateInput({"type": "date"}, format=ISO_DATE),
        error_messages={"invalid": "Write the day as 2026-03-31, with the year first."},
    )

    def clean_review_by(self) -> date | None:
        day = self.cleaned_data["review_by"]
        if day and day < timezone.localdate():
            raise forms.ValidationError("That day has passed. Choose today or later.")
        return day

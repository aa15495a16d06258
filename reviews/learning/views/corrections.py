from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from memory_gov.access.pages import PageRequest, project_page, refusals_on, status_of
from reviews.learning.forms import RecurrenceForm
from reviews.learning.recurrence import LEAST_CASES
from reviews.learning.services.corrections import WINDOW, Offer, dismiss_recurring, offers, propose_recurring


@project_page()
def recurring_corrections(request: PageRequest) -> HttpResponse:
    form = RecurrenceForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        rulings, content = form.cleaned_data["rulings"], form.cleaned_data["content"]
        with refusals_on(form):
            if "dismiss" in request.POST:
                dismiss_recurring(request.project, rulings, by=request.actor)
                messages.success(request, "Dismissed. It is offered again if it keeps recurring.")
            else:
                proposed = propose_recurring(request.project, rulings, content, by=request.actor)
                said = "That is already a lesson." if proposed.in_force else "Proposed. It now waits for a ratifier."
                messages.success(request, said)
            return redirect(request.path)
    shown = [(offer, _form(offer, form)) for offer in offers(request.project)]
    context = {
        "offers": shown,
        "unplaced": form if form.is_bound and all(each is not form for _, each in shown) else None,
        "least_cases": LEAST_CASES,
        "days": WINDOW.days,
    }
    return render(request, "learning/corrections.html", context, status=status_of(form))


def _form(offer: Offer, sent: RecurrenceForm) -> RecurrenceForm:
    rulings = ",".join(str(ruling.pk) for ruling in offer.rulings)
    if sent.data.get("rulings") == rulings:
        return sent
    return RecurrenceForm(
        initial={"rulings": rulings, "content": offer.text}, auto_id=f"offer-{offer.rulings[0].pk}-%s"
    )

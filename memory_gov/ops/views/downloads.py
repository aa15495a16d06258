"""Exports, for any member who may read the audit."""

from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils import timezone
from django.utils.http import content_disposition_header
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from memory_gov.access.pages import PageRequest, project_page
from memory_gov.ops.checkpoints import checkpoint_of
from memory_gov.ops.exports.dossier import as_html, as_json, dossier_of
from memory_gov.ops.exports.events import FORMATS

CONTENT_TYPES = {"jsonl": "application/jsonl", "json": "application/json", "csv": "text/csv", "html": "text/html"}


@require_safe
@never_cache
@project_page()  # type: ignore[arg-type]
def audit(request: PageRequest, form: str) -> StreamingHttpResponse:
    return StreamingHttpResponse(FORMATS[form](request.project), headers=_attachment(request, "audit", form))


@require_safe
@never_cache
@project_page()
def checkpoint(request: PageRequest) -> HttpResponse:
    return HttpResponse(f"{checkpoint_of(request.project).line}\n", headers=_attachment(request, "checkpoint", "json"))


@require_safe
@never_cache
@project_page()
def dossier(request: PageRequest, case_id: int, form: str = "") -> HttpResponse:
    found = dossier_of(get_object_or_404(request.project.cases, pk=case_id))
    if not form:
        return render(request, "ops/dossier.html", {"dossier": found})
    # Named by number: a case's key in a file name would outlive an erasure in every download list.
    headers = _attachment(request, f"case-{case_id}", form)
    return HttpResponse(as_html(found) if form == "html" else as_json(found), headers=headers)


def _attachment(request: PageRequest, what: str, form: str) -> dict[str, str]:
    name = f"{request.project.slug}-{what}-{timezone.now():%Y%m%d-%H%M%S}.{form}"
    return {
        "Content-Type": f"{CONTENT_TYPES[form]}; charset=utf-8",
        "Content-Disposition": str(content_disposition_header(True, name)),
    }

from memory_gov.access import permissions
from memory_gov.access.actors import Actor, require, require_contributor
from memory_gov.access.models import Case
from memory_gov.audit.chain import audited
from memory_gov.core.errors import Conflict, Forbidden
from memory_gov.core.text import clean_text
from reviews.desk.models import Comment
from reviews.models import Proposal


def add_comment(subject: Proposal | Case, *, text: str, by: Actor) -> Comment:
    """Leave a word for other members."""
    project = subject.project
    with audited(project, actor=by) as chain:
        member = require(by, permissions.READ, project)
        require_contributor(by, project)
        if by.key:
            raise Forbidden("Comments are written in the browser, never with a key.")
        subject.refresh_from_db()
        if subject.erased_at:
            raise Conflict("This has been erased, and takes no more comments.")
        about = {"case": subject} if isinstance(subject, Case) else {"proposal": subject, "case_id": subject.case_id}
        comment = Comment(
            project=project,
            end_user_id=subject.end_user_id,
            member=member,
            at=chain.now,
            text=clean_text(text, field="text", required=True),
            **about,
        )
        chain.create("comment.added", comment, proposal=comment.proposal_id)
    return comment

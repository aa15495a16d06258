from memory_gov.audit.vocabulary import register

register(
    {
        "proposal.assigned": "assigned a proposal to {name}",
        "proposal.unassigned": "left a proposal unassigned",
        "case.assigned": "assigned the case to {name}",
        "case.unassigned": "left the case unassigned",
        "comment.added": "wrote a comment for reviewers",
    }
)

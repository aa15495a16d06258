from memory_gov.audit.vocabulary import register

register(
    {
        "memory.added": "added a memory ({kind}, {trust})",
        "memory.modified": "changed a memory ({kind}) to version {version}",
        "memory.removed": "removed a memory ({kind})",
        "memory.review_set": "set the date by which a lesson is to be looked at again",
    }
)

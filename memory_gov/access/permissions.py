"""What a role can grant. Each is a Django permission, checked as `user.has_perm(RULE, project)`."""

READ = "access.read_project"
RULE = "access.rule"
RATIFY = "access.ratify"
MANAGE = "access.manage_project"

DESCRIPTIONS = {
    READ: "read the queue, memory and audit",
    RULE: "rule on actions and on case and user memory",
    RATIFY: "ratify lessons and project-wide constraints",
    MANAGE: "manage members, keys and policy",
}

BUILT_IN_ROLES = {
    "auditor": [READ],
    "reviewer": [READ, RULE],
    "ratifier": [READ, RULE, RATIFY],
    "admin": [READ, MANAGE],
}


def codename(permission: str) -> str:
    return permission.partition(".")[2]

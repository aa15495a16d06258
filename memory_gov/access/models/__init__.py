from memory_gov.access.models.keys import Agent, Key, Replay
from memory_gov.access.models.members import Membership, Role, User
from memory_gov.access.models.projects import Project
from memory_gov.access.models.scopes import Case, EndUser

__all__ = ["Agent", "Case", "EndUser", "Key", "Membership", "Project", "Replay", "Role", "User"]

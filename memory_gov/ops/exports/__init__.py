"""The audit and its cases in forms that an auditor can take away, and check without this program."""

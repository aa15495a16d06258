"""Writers turn a complete episode into the draft of a lesson. Nothing here touches the database."""

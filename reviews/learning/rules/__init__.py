"""Reading rule files and spreadsheets, and writing lessons back as Markdown. Nothing here touches the database."""

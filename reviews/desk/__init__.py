"""What reviewers need around a ruling: assignment, comments, bulk rulings and a form for corrections."""

"""What a report says, worked out once. Text, JSON, the page and the sheet only format it."""

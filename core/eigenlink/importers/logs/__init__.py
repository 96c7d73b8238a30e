"""Access logs. Each format gives requests, and one set of rules finds the visits among them."""

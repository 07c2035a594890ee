"""The compiled game. Private: nothing here checks its arguments."""

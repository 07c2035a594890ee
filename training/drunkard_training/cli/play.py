def play(): pass
def replay(): pass

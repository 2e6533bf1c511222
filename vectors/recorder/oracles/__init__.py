"""Where expected answers come from: real libraries where they exist, else small models of the rules."""

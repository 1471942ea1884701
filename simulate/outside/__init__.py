"""What comes from outside: users' code, other libraries' models and users' tables."""

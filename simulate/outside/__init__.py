"""What comes from outside: code, fitted models and tables. It is read, keyed and sent to workers here."""

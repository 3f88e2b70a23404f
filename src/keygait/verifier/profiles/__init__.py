"""What a person has enrolled, and the models that it is enrolled under."""

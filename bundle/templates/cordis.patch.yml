# The rows that this bundle adds to a profile.
- insert:
    - id: '__ROW__'
      name: '__PACKAGE__'

-- From version 1 to 2.
ALTER TABLE axes ADD COLUMN
    paths TEXT /* of the settings and switches that a named axis sets, one a line */;

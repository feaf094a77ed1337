CREATE TABLE users (id int PRIMARY KEY, team int, name text NOT NULL, karma int NOT NULL);
CREATE TABLE posts (id int PRIMARY KEY, user_id int, score int NOT NULL, parent int);
CREATE TABLE teams (team int PRIMARY KEY, size int NOT NULL);
CREATE TABLE archive (id int PRIMARY KEY, score int);
INSERT INTO users SELECT g, nullif(g % 7, 0), 'u' || g % 50, g * 13 % 31 FROM generate_series(1, 200) g;
INSERT INTO posts SELECT g, nullif(g * g % 251, 4), g * 7 % 23, nullif(g / 3, 0) FROM generate_series(1, 1500) g;
INSERT INTO teams SELECT g, g * 10 FROM generate_series(3, 9) g;
CREATE INDEX ON posts (user_id);
CREATE INDEX ON posts (parent);

description: foreign keys to rows that an open transaction has locked, so each check makes a multixact
database:
  setup: |
    CREATE TABLE users (id int PRIMARY KEY);
    INSERT INTO users SELECT g FROM generate_series(1, 50000) g;
    CREATE TABLE posts (id bigserial PRIMARY KEY, author int REFERENCES users);
workload:
  - name: main
    clients: 4
    protocol: prepared
    rate: 500
    scripts:
      - sql: |
          \set author random(1, 50000)
          INSERT INTO posts (author) VALUES (:author);
  - name: report
    scripts:
      - sql: |
          BEGIN;
          SELECT id FROM users FOR KEY SHARE;
          \sleep 3600 s
          COMMIT;

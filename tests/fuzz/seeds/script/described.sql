/* pgsim:
   cpu: 2ms
   pages:
     stock: [{count: 9.5, hot: {pages: 5%, accesses: 90%}, dirtied: 10%}, {count: 3, sequential: on}]
     stock_pkey: {count: 4, zipfian: 1.2}
     t_:client_id: 1
*/
WITH a AS (SELECT 1) SELECT f(:client_id) FROM a JOIN stock ON true;
/* pgsim: {cpu: 10us} */ DO $$ BEGIN PERFORM pg_sleep(0.1); END $$;

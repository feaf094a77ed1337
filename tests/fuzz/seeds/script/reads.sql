\set k random_zipfian(1, 100 * :scale, 1.1) + permute(:client_id, 7) % 3
SELECT amount AS a, note FROM stock s WHERE (s.shop, item) IN ((1, :k), (1, 2)) LIMIT 1 \gset p_
SELECT count(*) FILTER (WHERE amount > 0) AS n, max(item) FROM stock WHERE shop = ANY ('{1,:k}'::int[]) \;
SELECT min(id) lo FROM shops \aset
SELECT * FROM stock WHERE (shop, item) > (:lo, :n) AND seen < now() - interval '1 day 00:05:00'
  ORDER BY shop, item DESC LIMIT :k OFFSET 1 FOR UPDATE SKIP LOCKED;
SELECT DISTINCT upper(name), to_char(opened, 'YYYY'), ctid FROM public."shops" WHERE id BETWEEN 1 AND :k;
SELECT CASE :k WHEN 1 THEN 'a' ELSE lpad(:k::text, 9) END AS t, extract(epoch FROM clock_timestamp())::bigint AS s \gset
SELECT shop, sum(amount), string_agg(note, ',') FROM stock GROUP BY 1 HAVING avg(item) IS NOT NULL;

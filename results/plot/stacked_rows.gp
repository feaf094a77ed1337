# Waits by point: a horizontal bar for each, the first at the top.

set xrange [0 : 100]
set yrange [x_max + 0.6 : x_min - 0.6]
set xlabel y_label
set grid noytics
set ytics () scale 0
set for [i = 1 : ticks] ytics add (tick_label[i] tick_at[i])
plot for [i = 1 : series] $marks index i - 1 using 3:1:3:4:($1 - 0.38):($1 + 0.38) \
         with boxxyerror title name[i] linecolor rgb fill_colour(i) fillstyle solid 1.0 noborder

# A metric over time.

set xrange [0 : x_max > 0 ? x_max : 1]
plot for [i = 1 : series] $marks index i - 1 using 1:2 with lines title name[i] \
         linecolor rgb line_colour(i) linewidth 2 dashtype line_dashes(i)

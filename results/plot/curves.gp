# A metric against a swept number.

if (log_x) {
    room = (x_max / x_min) ** 0.04
    set xrange [x_min / room : x_max * room]
} else {
    room = x_max > x_min ? (x_max - x_min) * 0.04 : 1
    set xrange [x_min - room : x_max + room]
}
plot for [i = 1 : series] $marks index i - 1 using (with_interval($1)):2:3:4 with yerrorbars notitle \
         linecolor rgb line_colour(i) linewidth 1.2 pointtype -1, \
     for [i = 1 : series] $marks index i - 1 using 1:2 with linespoints title name[i] \
         linecolor rgb line_colour(i) linewidth 2 dashtype line_dashes(i) \
         pointtype point_shape(i) pointsize (as_svg ? 0.7 : 1.1)

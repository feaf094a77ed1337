# A metric against a swept number.

if (log_x) {
    room = (x_max / x_min) ** 0.04
    set xrange [x_min / room : x_max * room]
} else {
    room = x_max > x_min ? (x_max - x_min) * 0.04 : 1
    set xrange [x_min - room : x_max + room]
}
if (x_limit > 0) { set xrange [0 : x_limit] }
if (goal ne "") {
    set arrow 1 from graph 0, first goal_y to graph 1, first goal_y nohead front \
        linecolor rgb "#d55e00" linewidth 1.5 dashtype 2
    set label 6 goal at graph 0.01, first goal_y offset 0, 0.7 front textcolor rgb "#b04a00"
    if (goal_to > 0) {
        set arrow 2 from goal_from, goal_y to goal_to, goal_y nohead front \
            linecolor rgb "#d55e00" linewidth 5
    }
}
plot for [i = 1 : series] $bands index i - 1 using 1:3:4 with filledcurves notitle \
         linecolor rgb line_colour(i) fillstyle transparent solid 0.15 noborder, \
     for [i = 1 : series] $marks index i - 1 using (with_interval($1)):2:3:4 with yerrorbars notitle \
         linecolor rgb line_colour(i) linewidth 1.2 pointtype -1, \
     for [i = 1 : series] $marks index i - 1 using 1:2 with linespoints title name[i] \
         linecolor rgb line_colour(i) linewidth 2 dashtype line_dashes(i) \
         pointtype point_shape(i) pointsize (as_svg ? 0.7 : 1.1)

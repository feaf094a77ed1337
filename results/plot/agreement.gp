# Marks that would all lie on the diagonal if two sets of figures agreed.

least = (x_min < y_min ? x_min : y_min) / 1.4
most = (x_max > y_max ? x_max : y_max) * 1.4
set xrange [least : most]
set yrange [least : most]
if (most / least < 10) {
    unset logscale
    set xtics autofreq
    set ytics autofreq
}
plot '+' using 1:(0.7 * $1):(1.3 * $1) with filledcurves title "within 30%" fillcolor rgb "#e6e6e6", \
     x notitle linecolor rgb "#888888", \
     for [i = 1 : series] $marks index i - 1 using 1:2 with points title name[i] \
         linecolor rgb line_colour(i) pointtype point_shape(i) pointsize (as_svg ? 0.6 : 0.9)

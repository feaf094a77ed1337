# Places one panel and sets its axes. Its series are the blocks of $marks: x, y, low, high.
# A mark without an interval has NaN for the last two. $bands has the same columns.
with_interval(x) = valid(3) ? x : NaN

panel_top = top + (panel - 1) * (panel_height + gap)
set tmargin at screen down(panel_top)
set bmargin at screen down(panel_top + panel_height)
if (panel > 1) { unset label; unset key }

unset logscale
if (log_y) {
    set logscale y
    set yrange [10 ** floor(log10(y_min)) : 10 ** ceil(log10(y_max))]
} else {
    set yrange [0 : y_max > 0 ? y_max * 1.06 : 1]
    room = (y_max - y_min) * 0.06
    if (fits_y && room > 0) { set yrange [(y_min > room ? y_min - room : 0) : y_max + room] }
}
if (y_limit > 0) { set yrange [ : y_limit] }
do for [i = 1 : callouts] {
    set label (10 + i) callout[i] at callout_x[i], callout_y[i] front offset 1.2, -1.1 \
        point pointtype 6 pointsize (as_svg ? 1.8 : 2.8) linewidth 2 linecolor rgb "#000000"
}
set format y "%.10g"
# Unlike a ylabel, this stands in the same place in every panel.
if (!in_rows) {
    set label 5 y_label at screen across(26), down(panel_top + panel_height / 2) center rotate by 90
}

lowest = panel == panels
if (log_x) { set logscale x; unset mxtics }
set format x (lowest ? "%.10g" : "")
set xlabel (lowest ? x_label : "")
if (ticks && !in_rows) {
    set xtics ()
    set for [i = 1 : ticks] xtics add ((lowest ? tick_label[i] : "") tick_at[i])
    if (slanted) { set xtics rotate by 30 right }
}

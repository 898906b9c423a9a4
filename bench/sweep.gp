# Plots the sweeps that scripts/benchmark left in a folder, a panel for each routine:
#     gnuplot -c bench/sweep.gp build/benchmark >docs/sweep.svg
types = "single double complex-single complex-double"
colours = "#e08000 #0060ad #c03070 #208040"
array files[2] = [ARG1."/dense_sweep.txt", ARG1."/batch_sweep.txt"]

# The routines that have a baseline, and the file of each.
routines = ""
sources = ""
do for [f = 1:2] {
    stats files[f] using (strcol(5) ne "-" && strstrt(routines." ", " ".strcol(1)." ") == 0 ? \
        (routines = routines." ".strcol(1), sources = sources." ".f, 0) : 0) nooutput
}
if (routines eq "") { exit }

rows = words(routines) / 5 + 1
set terminal svg size 1100,190 * rows font "sans-serif,12" background "white" noenhanced
set multiplot layout rows,5 title "Speed-up over the vendor's routine, against the order"
set logscale xy 2
set grid
set xtics (2, 8, 32, 128, 512, 2048, 8192)
set yrange [*<0.5:4<*]
set ytics 2
unset key
set arrow 1 from graph 0, first 1 to graph 1, first 1 nohead linecolor "#404040"
do for [r = 1:words(routines)] {
    set title word(routines, r) offset 0,-0.7
    plot for [t = 1:4] files[int(word(sources, r))] using \
        (strcol(1) eq word(routines, r) && strcol(2) eq word(types, t) && strcol(5) ne "-" ? $3 : NaN):($5 / $4) \
        with linespoints linecolor rgb word(colours, t) linewidth 1.5 pointtype 7 pointsize 0.4
}

# The last panel holds the key.
unset title; unset tics; unset border; unset grid; unset arrow
set key center center reverse Left
plot [1:2] [1:2] for [t = 1:4] NaN with lines linecolor rgb word(colours, t) linewidth 2 title word(types, t)

# Fails where PyQt5 starts to track a QObject off the main thread. See docs/architecture.md.
set breakpoint pending on
set print thread-events off
set print inferior-events off
handle SIGPIPE nostop noprint pass
break PyQtMonitor::monitor if $_thread != 1
commands
backtrace 12
quit 1
end
run
quit $_exitcode

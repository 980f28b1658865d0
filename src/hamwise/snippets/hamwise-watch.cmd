@echo off
rem For Windows, as yourself: %APPDATA%\Microsoft\Windows\Start Menu\Programs\Startup\hamwise-watch.cmd
rem It starts the watcher at login, with no window. The next line makes cmd read this file as UTF-8.
chcp 65001 >nul
start "" /b "@PYTHON@" -P -m hamwise --home "@HOME@" watch >"@HOME@\watch.log" 2>&1

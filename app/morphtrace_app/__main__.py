from morphtrace_app.cli import main

main()

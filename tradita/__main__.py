from tradita.cli import main

main()

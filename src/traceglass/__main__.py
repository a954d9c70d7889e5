from traceglass.cli import main

main()

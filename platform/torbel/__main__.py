from torbel.cli import main

main()

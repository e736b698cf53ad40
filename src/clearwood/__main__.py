from clearwood.cli.app import main

main()

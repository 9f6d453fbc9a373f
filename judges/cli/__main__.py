from judges.cli.app import main

main()

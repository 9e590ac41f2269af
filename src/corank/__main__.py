from corank._cli.app import main

main()

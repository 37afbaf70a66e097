from tweetpulse_cli.main import main

main()

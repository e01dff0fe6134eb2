"""What a user can ask for, validated. Options and notebook parameters are both defined here."""

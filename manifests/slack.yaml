# Deputy's Slack app. Paste this at https://api.slack.com/apps under Create New App, From a manifest.
# docs/slack.md says what each scope is for, and what to change for HTTP instead of Socket Mode.
display_information:
  name: Deputy
  description: An AI agent that acts with the rights of the person who asks
features:
  app_home:
    messages_tab_enabled: true
    messages_tab_read_only_enabled: false
  bot_user:
    display_name: Deputy
    always_online: true
  slash_commands:
    - command: /agent
      description: Pick an agent, run a workflow, or see what waits for you
      usage_hint: select | list | run | approvals | create | publish | market | usage | help
      should_escape: true
oauth_config:
  scopes:
    bot:
      - app_mentions:read
      - channels:history
      - channels:read
      - chat:write
      - commands
      - files:read
      - files:write
      - groups:history
      - groups:read
      - im:history
      - im:write
      - mpim:history
      - mpim:read
      - usergroups:read
      - users:read
settings:
  socket_mode_enabled: true
  interactivity:
    is_enabled: true
  event_subscriptions:
    bot_events:
      - app_mention
      - message.channels
      - message.groups
      - message.im
      - message.mpim
      - subteam_members_changed
      - subteam_updated
      - user_change
  token_rotation_enabled: false

from django.urls import include, path

from tournaments.web.views import agents, agents_actions, agents_entry, labelling, tokens

_one_agent = [
    path("", agents.detail, name="my-agent"),
    path("change/", agents_entry.change, name="change-agent"),
    path("about/", agents_entry.about, name="agent-about"),
    path("limits/", agents.set_limits, name="agent-limits"),
    path("key/", agents_actions.replace_key, name="replace-key"),
    path("practise/", agents_actions.practise, name="practise"),
    path("retry/", agents_actions.retry, name="retry-agent"),
    path("submit/", agents_actions.request_approval, name="request-approval"),
    path("retire/", agents_actions.retire, name="retire-agent"),
    path("approve/", agents_actions.approve, name="approve-agent"),
    path("reject/", agents_actions.reject, name="reject-agent"),
    path("verify/", agents_actions.verify, name="verify-agent"),
]

urlpatterns = [
    path("agents/", agents.mine, name="my-agents"),
    path("agents/new/", agents_entry.submit, name="submit-agent"),
    path("agents/checks/<uuid:check_id>/", agents_entry.check, name="check"),
    path("agents/<int:agent_id>/", include(_one_agent)),
    path("review/<slug:slug>/", labelling.next_answer, name="label-next"),
    path("review/<slug:slug>/<slug:key>/", labelling.label, name="label"),
    path("tokens/", tokens.mine, name="tokens"),
    path("tokens/<int:token_id>/revoke/", tokens.revoke, name="revoke-token"),
    path("protocol/schema.json", agents.protocol_schema, name="protocol-schema"),
]

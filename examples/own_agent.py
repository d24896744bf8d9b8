"""An agent of your own, which drafts an answer and then corrects it. Needs `pip install openai`.

`own-agent.toml` plays it. Any framework that takes an OpenAI base URL can be used in the same way.
"""

from openai import OpenAI

CHECK = (
    "Correct anything in your answer that the passage does not state. Reply with the answer only."
)
CLIENT = OpenAI(api_key="set for each task")  # made once, since the code's own time counts


def answer(task, model):
    client = CLIENT.with_options(base_url=model.base_url, api_key=model.api_key)

    def ask(messages):
        reply = client.chat.completions.create(model=model.name, messages=messages)
        return reply.choices[0].message.content

    request = {"role": "user", "content": task.prompt}
    draft = {"role": "assistant", "content": ask([request])}
    return ask([request, draft, {"role": "user", "content": CHECK}])

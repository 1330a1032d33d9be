FROM python:3.11-slim-bookworm

# torch's CPU build, which spares several gigabytes of CUDA libraries.
COPY requirements.txt /src/
RUN pip install --no-cache-dir uv==0.13.15 \
    && uv pip install --system --no-cache --compile-bytecode --torch-backend cpu \
        --requirement /src/requirements.txt

COPY . /src
RUN uv pip install --system --no-cache --compile-bytecode --no-deps /src \
    && rm -r /src \
    && useradd --create-home --uid 1000 cap \
    && install -d -o cap -g cap /data /models /usr/local/share/cap-explorer

USER 1000
WORKDIR /data
ENV HOME=/home/cap HF_HOME=/models

# The models and the parser lie outside the volume, which would hide them. No corpus goes in.
RUN CAP_HOME=/usr/local/share/cap-explorer cap-explorer data --no-corpora \
    --model openai-community/gpt2 --model google-bert/bert-base-uncased \
    --model FacebookAI/roberta-base --model HuggingFaceTB/SmolLM2-135M

ENV CAP_HOME=/data CAP_PUBLIC=1
VOLUME /data
EXPOSE 8501
HEALTHCHECK --interval=30s --timeout=10s --start-period=60s \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8501); c.request('GET', '/_stcore/health'); assert c.getresponse().status == 200"]
ENTRYPOINT ["cap-explorer"]
CMD ["app", "--address", "0.0.0.0", "--port", "8501", "--no-browser"]

# Grades submitted/ and keeps the results. Use it only in a private repository.
# It needs the course's seed as a secret:  gh secret set MLGRADER_SEED < .mlgrader/seed
name: Grade
on:
  push:
    paths: ["submitted/**", "assignments/**", "nbgrader_config.py"]
  workflow_dispatch:
permissions:
  contents: read
jobs:
  grade:
    if: github.event.repository.private
    runs-on: ubuntu-latest
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "$python"
      - name: Install the mlgrader that made this course
        run: pip install .github/mlgrader/*.whl -c .github/mlgrader/versions.txt
      - name: Build
        env:
          MLGRADER_SEED: ${{ secrets.MLGRADER_SEED }}
        run: mlgrader build
      - name: Grade
        run: |
          status=0
          for folder in assignments/*/; do
            name=$(basename "$folder")
            if compgen -G "submitted/*/$name" > /dev/null; then
              { mlgrader grade "$name" && mlgrader report "$name"; } || status=1
            fi
          done
          mlgrader export --to csv
          exit "$status"
      # The upload fails whole on a name with any of : " < > | * ?, and students choose names.
      - name: Pack the results
        if: ${{ !cancelled() }}
        run: |
          shopt -s nullglob
          tar --create --gzip --ignore-failed-read --file "$RUNNER_TEMP/grades.tar.gz" \
            gradebook.db autograded feedback reports uploads/*.csv
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: grades
          path: ${{ runner.temp }}/grades.tar.gz

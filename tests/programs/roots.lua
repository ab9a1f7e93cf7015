local sum = 0
while os.clock() < 0.4 do
  for i = 1, 1000000 do
    sum = sum + math.sqrt(i)
  end
end
print(sum)
